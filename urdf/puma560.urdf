<?xml version="1.0"?>
<!-- PUMA 560. Geometry and inertias: Armstrong, Khatib and Burdick (1986), as collected in Corke's
     Robotics Toolbox. Effort and velocity limits are commonly quoted figures, not checked against a
     source. Rotor inertias belong in the setting robot.armature. -->
<robot name="puma560">
  <material name="shell"><color rgba="0.87 0.85 0.78 1"/></material>
  <material name="trim"><color rgba="0.33 0.27 0.22 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.015" rpy="0 0 0"/>
      <geometry><cylinder radius="0.2" length="0.03"/></geometry>
      <material name="trim"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.305" rpy="0 0 0"/>
      <geometry><cylinder radius="0.08" length="0.55"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base_link"/>
    <child link="link1"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.792526803191" upper="2.792526803191" effort="97.6" velocity="8"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0.67183" rpy="1.570796326795 0 0"/>
      <mass value="0"/>
      <inertia ixx="0" iyy="0.35" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.665" rpy="0 0 0"/>
      <geometry><cylinder radius="0.085" length="0.17"/></geometry>
      <material name="trim"/>
    </visual>
    <visual>
      <origin xyz="0 -0.055 0.67183" rpy="1.570796326795 0 0"/>
      <geometry><cylinder radius="0.085" length="0.26"/></geometry>
      <material name="trim"/>
    </visual>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0.67183" rpy="1.570796326795 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.785398163397" upper="3.926990816987" effort="186.4" velocity="10"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.068 0.006 0.2275" rpy="0 0 0"/>
      <mass value="17.4"/>
      <inertia ixx="0.13" iyy="0.524" izz="0.539" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.06 0 0.24" rpy="0 0 0"/>
      <geometry><cylinder radius="0.14" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.08 0 0.24" rpy="0 0 0"/>
      <geometry><box size="0.28 0.23 0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.3218 0 0.24" rpy="0 0 0"/>
      <geometry><box size="0.22 0.17 0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.4318 0 0.24" rpy="0 0 0"/>
      <geometry><cylinder radius="0.085" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="joint3" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0.4318 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.926990816987" upper="0.785398163397" effort="89.4" velocity="10"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0 0.07 0.16415" rpy="-1.570796326795 0 0"/>
      <mass value="4.8"/>
      <inertia ixx="0.066" iyy="0.086" izz="0.0125" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.15005" rpy="0 0 0"/>
      <geometry><cylinder radius="0.075" length="0.08"/></geometry>
      <material name="trim"/>
    </visual>
    <visual>
      <origin xyz="0.01 0.08 0.15005" rpy="0 0 0"/>
      <geometry><box size="0.12 0.2 0.07"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.0203 0.27 0.15005" rpy="0 0 0"/>
      <geometry><box size="0.085 0.18 0.07"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.0203 0 0.15005" rpy="-1.570796326795 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919862177194" upper="2.96705972839" effort="24.2" velocity="5"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0 0 0.4508" rpy="1.570796326795 0 0"/>
      <mass value="0.82"/>
      <inertia ixx="0.0018" iyy="0.0013" izz="0.0018" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.39" rpy="0 0 0"/>
      <geometry><cylinder radius="0.04" length="0.06"/></geometry>
      <material name="trim"/>
    </visual>
  </link>

  <joint name="joint5" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0 0 0.4318" rpy="1.570796326795 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.745329251994" upper="1.745329251994" effort="20.1" velocity="5"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0 0 0" rpy="-1.570796326795 0 0"/>
      <mass value="0.34"/>
      <inertia ixx="0.0003" iyy="0.0004" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="joint6" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0 0 0" rpy="-1.570796326795 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-4.642575810305" upper="4.642575810305" effort="21.3" velocity="5"/>
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0 0 0.032" rpy="0 0 0"/>
      <mass value="0.09"/>
      <inertia ixx="0.00015" iyy="0.00015" izz="4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.041" rpy="0 0 0"/>
      <geometry><cylinder radius="0.025" length="0.03"/></geometry>
      <material name="trim"/>
    </visual>
  </link>

  <joint name="flange" type="fixed">
    <parent link="link6"/>
    <child link="tool0"/>
  </joint>
  <link name="tool0"/>
</robot>
